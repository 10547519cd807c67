"""Writes small synthetic collections in the layouts of CBIS-DDSM, INbreast and BCDR."""

import plistlib

import numpy as np
from PIL import Image

from tests import ddsm, dicom

SHAPE = (48, 40)
MASK = np.zeros(SHAPE, bool)
MASK[8:15, 16:25] = True
X, Y = [16, 24, 24, 16], [8, 8, 14, 14]  # Its corners.


def _write_table(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))


def _save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95)


def cbis(root, lesions, layout="folders"):
    """A lesion is (name such as "Mass-Test_P_00001_LEFT_CC_1", pathology, density).

    Files are told by their named "folders", their "series" folders, their "tags", or "jpeg" table.
    """
    tables, info, written = {}, [("file_path", "image_path", "PatientID")], {}

    def write(name, *pictures):
        if name not in written:
            written[name] = series = f"1.3.6.{len(written)}"
            folder = {"folders": f"{name}/07-20-2016-DDSM/1.0-images", "series": series}
            for number, pixels in enumerate(pictures, 1):
                place = f"{folder.get(layout, f'9.{series}')}/1-{number}"
                if layout == "jpeg":
                    eight_bits = (pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8)
                    _save(root / f"jpeg/{place}.jpg", eight_bits)
                    info.append(("", f"CBIS-DDSM/jpeg/{place}.jpg", name))
                else:
                    dicom.write(root / f"{place}.dcm", pixels, PatientID=name)
        return f"{name}/1.3.5/{written[name]}"

    for at, (name, pathology, density) in enumerate(lesions):
        pixels = ddsm.counts(SHAPE, 16, at)
        film = write(name.rpartition("_")[0], pixels)
        mask = (255 * MASK).astype(np.uint8).repeat(1 + at % 2, 0)  # Some differ in size.
        lesion = write(name, *[mask, pixels[10:30, 5:25].copy()][:: 1 if at % 3 else -1])
        kind, _, rest = name.lower().partition("-")
        table = f"csv/{kind}_case_description_{rest.partition('_')[0]}_set.csv"
        header = ["patient_id", "breast density" if kind == "calc" else "breast_density"]
        header += ["pathology", "image file path", "cropped image file path", "ROI mask file path"]
        paths = f"{film}/000000.dcm", f"{lesion}/000000.dcm", f'"{lesion}/000001.dcm\n"'
        row = ["_".join(name.split("_")[1:3]), density, pathology, *paths]
        tables.setdefault(table, [header]).append(row)
    for table, rows in ({**tables, "csv/dicom_info.csv": info} if info[1:] else tables).items():
        _write_table(root / table, rows)
    return root


def inbreast(root, films):
    """A film is (patient, density, BI-RADS, names of its outlines)."""
    rows = [("Patient ID", "Laterality", "View", "File Name", "ACR", "Bi-Rads")]
    (root / "AllXML").mkdir(parents=True)
    for number, (patient, density, birads, names) in enumerate(films, 22580000):
        rows.append(("removed", "R", "MLO", number, density, birads))
        file = root / f"AllDICOMs/{number}_{patient}_MG_R_ML_ANON.dcm"
        dicom.write(file, ddsm.counts(SHAPE, 14, number), bits=14)
        points = [f"({x:f}, {y:f})" for x, y in zip(X, Y, strict=True)]
        if regions := [{"Name": name, "Point_px": points} for name in names]:
            outlines = plistlib.dumps({"Images": [{"ROIs": regions}]})
            (root / f"AllXML/{number}.xml").write_bytes(outlines)
    _write_table(root / "INbreast.csv", rows, ";")
    return root


def bcdr(root, films, part="d01"):
    """A film is (patient, view such as "LO", density, classification or None)."""
    common = ["patient_id", "study_id", "image_filename", "density"]
    flags = ["mammography_nodule", "mammography_calcification", "mammography_microcalcification"]
    images, outlines = [common], [[*common, "lw_x_points", "lw_y_points", *flags, "classification"]]
    for at, (patient, view, density, classification) in enumerate(films):
        file = f"patient_{patient}/study_1/img_{patient}_1_1_{view}.tif"
        _save(root / file, ddsm.counts(SHAPE, 14, 100 + at))
        images.append([patient, 1, file, density])
        if classification:
            points = (" ".join(map(str, axis)) for axis in (X, Y))
            outlines.append([*images[-1], *points, 0, 1, 1, classification])
    for name, rows in (("img", images), ("outlines", outlines)):
        if rows[1:]:
            _write_table(root / f"bcdr_{part}_{name}.csv", rows, ", ")
    return root
