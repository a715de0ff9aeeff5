"""Discrete Bayesian networks: binning, structure search, queries and a classifier."""

from olfbook.bayesnet._bins import Bins
from olfbook.bayesnet._classifier import NetworkClassifier
from olfbook.bayesnet._learn import arc_strength, learn
from olfbook.bayesnet._network import Network

__all__ = ["Bins", "Network", "NetworkClassifier", "arc_strength", "learn"]
