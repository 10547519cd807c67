from functools import partial

from benchmarks.peers import moments
from benchmarks.suite import inputs
from fuzzymammo import features

from .job import Call, Job, gpu_job


def _name(order, count):
    return f"Pseudo-Zernike, order {order}, {count:,} of 256 x 256"


def on_cpu(shrink):
    for order in (8, 20):
        plain = moments.precomputed(256, order)
        for count in (1, 100 // shrink):
            images = inputs.patches(count, 256)
            ours = Call(partial(features.pseudo_zernike, images, order=order), count)
            other = Call(partial(plain, images), count)
            yield Job(_name(order, count), "image", ours, {"Stored basis, BLAS": other})


def on_gpu(shrink, cupy):
    images = inputs.patches(10_000 // shrink, 256)
    for order in (8, 20):
        ours, plain = (
            partial(features.pseudo_zernike, order=order),
            moments.precomputed(256, order, cupy),
        )
        yield gpu_job(_name(order, len(images)), "image", ours, images, plain, cupy)
