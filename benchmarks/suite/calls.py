"""Time and peak memory of each workload, once compiled."""

from .workloads import WORKLOADS


class Calls:
    params = (list(WORKLOADS),)
    param_names = ("workload",)
    timeout = 300

    def setup(self, workload):
        self.call = WORKLOADS[workload]()
        self.call()

    def time_call(self, workload):
        self.call()

    def peakmem_call(self, workload):
        self.call()
