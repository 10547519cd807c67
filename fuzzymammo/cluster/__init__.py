"""Fuzzy, possibilistic and intuitionistic c-means, for tables and for images."""

from ._base import MergedCentersWarning
from ._estimators import FCM, IFCM, IPFCM, PCM, PFCM
from ._pixels import cluster_pixels

__all__ = ["FCM", "IFCM", "IPFCM", "PCM", "PFCM", "MergedCentersWarning", "cluster_pixels"]
