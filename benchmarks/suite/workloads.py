"""What asv and pytest-benchmark time: each entry builds its input and returns the call."""

from functools import partial

import numpy as np

from fuzzymammo import classify, cluster, datasets, evaluate, features, preprocess, segment

from .inputs import blobs, films, patches, table


def _features(images, **options):
    return partial(features.hanman_features, images, **options)


def _noise(levels):
    return np.random.default_rng(0).integers(0, levels, (1024, 1024)).astype(np.uint16)


def _scores(kind, per_class, queries, q=22.0, columns=256):
    train = table(kind, 2 * per_class, 0)[:, :columns]
    model = classify.HanmanClassifier(q=q).fit(train, np.arange(len(train)) % 2)
    return partial(model.class_scores, table(kind, queries, 1)[:, :columns])


def _full_size_film():
    film = np.kron(films(1)[0], np.ones((5, 3), np.uint16))
    return film * 16 + np.random.default_rng(0).integers(0, 16, film.shape, np.uint16)


def _haralick(images, **options):
    return partial(features.glcm_features, images, **options)


def _maps(levels, **options):
    image = patches(1, 256)
    return partial(features.texture_maps, image, levels=levels, value_range=(0, 256), **options)


def _squares():
    return np.kron(np.arange(1, 1025).reshape(32, 32), np.ones((32, 32), int))


def _c_means(variant, count, features, clusters, **options):
    samples, start = blobs(count, features, clusters)
    return partial(variant(clusters, init=start, max_iter=10, tol=0, **options).fit, samples)


def _pixels(image):
    return partial(cluster.cluster_pixels, image, cluster.IPFCM(3, random_state=0))


def _anfis(**options):
    rows = table("Fe4", 300, 0)[:, 118:138]
    model = classify.ANFISClassifier(max_iter=20, tol=0, random_state=0, **options)
    return partial(model.fit, rows, rows[:, 0] > np.median(rows[:, 0]))


WORKLOADS = {
    "features, one film": lambda: _features(films(1)),
    "features, 32 films": lambda: _features(films(32)),
    "features, one patch": lambda: _features(films(1)[0, 480:544, 480:544]),
    "features, masked": lambda: _features(films(1), mask=films(1) > 20),
    "features, mirrored": lambda: _features(films(1)[..., ::-1]),
    "features, float": lambda: _features(films(1) / np.float32(255), value_range=(0, 1)),
    "features, full-size 12-bit": lambda: _features(_full_size_film(), value_range=(0, 4096)),
    "features, noise": lambda: _features(_noise(256)),
    "features, 65536 levels": lambda: _features(_noise(65536), levels=65536),
    "features, window 8": lambda: _features(films(1), window=8),
    "features, step 2": lambda: _features(films(1)[0, 384:640, 384:640], step=2),
    "pairs, 300 a class": lambda: _scores("Fe4", 300, 20),
    "pairs, 2000 a class": lambda: _scores("Fe4", 2000, 4),
    "pairs, one query": lambda: _scores("Fe4", 100, 1),
    "pairs, 8 features": lambda: _scores("uniform", 1000, 20, columns=8),
    "pairs, weak pruning": lambda: _scores("uniform", 300, 4, q=2.0),
    "glcm, matrices of a film": lambda: partial(features.glcm, films(1)),
    "glcm, one film": lambda: _haralick(films(1)),
    "glcm, one patch": lambda: _haralick(patches(1, 64)),
    "glcm, 1000 patches": lambda: _haralick(patches(1000, 64)),
    "glcm, masked": lambda: _haralick(films(1), mask=films(1) > 20),
    "glcm, full-size 12-bit": lambda: _haralick(_full_size_film(), levels=4096),
    "glcm, 65536 levels": lambda: _haralick(_noise(65536), levels=65536),
    "glcm, 1024 regions": lambda: partial(features.glcm_region_features, films(1)[0], _squares()),
    "maps, window 7": lambda: _maps(32, window=7),
    "maps, window 31": lambda: _maps(32, window=31),
    "maps, 256 levels": lambda: _maps(256),
    "maps, contrast only": lambda: _maps(256, window=31, features="contrast"),
    "moments, one patch": lambda: partial(features.pseudo_zernike, patches(1, 64)),
    "moments, 100 images": lambda: partial(features.pseudo_zernike, patches(100, 256)),
    "moments, film to order 60": lambda: partial(features.pseudo_zernike, films(1), order=60),
    "moments, 200 sizes": lambda: partial(
        features.ZernikeMoments().fit_transform,
        [films(1)[0, 400:at, 400:at] for at in range(420, 620)],
    ),
    "c-means, 150 rows": lambda: _c_means(cluster.FCM, 150, 4, 3),
    "c-means, 100,000 rows": lambda: _c_means(cluster.FCM, 100_000, 16, 8),
    "c-means, 1,000 features": lambda: _c_means(cluster.FCM, 2000, 1000, 8),
    "c-means, IPFCM with m = 1.7": lambda: _c_means(cluster.IPFCM, 20_000, 16, 4, m=1.7),
    "c-means, one film": lambda: _pixels(films(1)[0]),
    "c-means, full-size 12-bit": lambda: _pixels(_full_size_film()),
    "adaptive median, one film": lambda: partial(preprocess.adaptive_median, films(1)),
    "adaptive median, 16-bit noise": lambda: partial(preprocess.adaptive_median, _noise(65536)),
    "breast regions, one film": lambda: partial(segment.breast_regions, films(1)[0]),
    "dense tissue, full-size 12-bit": lambda: partial(segment.dense_tissue, _full_size_film()),
    "suspicious region, one film": lambda: partial(segment.suspicious_region, films(1)[0]),
    "ridgelet, one patch": lambda: partial(features.ridgelet_features, patches(1, 256)),
    "shape, 100 patches": lambda: partial(features.shape_features, patches(100, 64)),
    "ANFIS, hybrid rule": lambda: _anfis(),
    "ANFIS, frog-leaping": lambda: _anfis(optimizer="sfla"),
    "evaluate, 30 phantoms": lambda: partial(evaluate.run, datasets.phantoms(15, size=256)),
}
