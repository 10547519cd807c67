"""Writes synthetic DICOM films."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, encaps, uid


def write(path, pixels, *, bits=None, syntax=uid.ExplicitVRLittleEndian, frame=None, **tags):
    """`frame` is the pixels already compressed as `syntax` says; else pydicom encodes them."""
    film = Dataset()
    film.file_meta = FileMetaDataset()
    film.SOPClassUID, film.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "1.2.3"
    film.PatientName, film.PatientBirthDate = "Doe^Jane", "19500101"
    film.set_pixel_data(pixels, "MONOCHROME2", bits or 8 * pixels.itemsize)
    if frame is not None:
        film.PixelData = encaps.encapsulate([bytes(frame)], fragments_per_frame=2)
    elif syntax.is_compressed:
        film.compress(syntax)
    elif not syntax.is_little_endian:
        film.PixelData = np.asarray(pixels).byteswap().tobytes()
    film.file_meta.TransferSyntaxUID = syntax
    film.update(tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    film.save_as(path, enforce_file_format=True)
    return path
