"""Time and peak memory of each case, once compiled, and of the core kernels' variants."""

from .cases import CASES, FAMILIES, builders
from .cases.case import Size

_BUILDERS = dict(builders(CASES, variants=False)) | dict(
    builders(FAMILIES["kernels"], variants=True)
)


class Calls:
    params = (list(_BUILDERS),)
    param_names = ("call",)
    timeout = 300

    def setup(self, call):
        self.call = _BUILDERS[call](Size.USUAL)
        self.call()

    def time_call(self, call):
        self.call()

    def peakmem_call(self, call):
        self.call()
