"""The rules, in the order in which they see a frame. A new rule is a file of its own and an entry here.

Rules know nothing of each other. All that they share is the frame and the context, which they only read.
"""

from dsh_guard.detect.loops.cycle import CycleRule
from dsh_guard.detect.loops.drift import DriftRule
from dsh_guard.detect.loops.exact import ExactRule
from dsh_guard.detect.loops.filler import FillerRule
from dsh_guard.detect.loops.flood import FloodRule
from dsh_guard.detect.loops.frames import Rule
from dsh_guard.detect.loops.noise import NoiseRule
from dsh_guard.detect.loops.rehash import RehashRule

RULES: tuple[type[Rule], ...] = (FillerRule, CycleRule, ExactRule, FloodRule, NoiseRule, RehashRule, DriftRule)
