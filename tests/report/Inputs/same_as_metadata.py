"""usage: same_as_metadata.py STATS.json CODE_OBJECT"""

import json
import sys
from pathlib import Path

from wavetest import metadata

KEYS = {
    "sgprs": ".sgpr_count",
    "vgprs": ".vgpr_count",
    "agprs": ".agpr_count",
    "sgpr_spills": ".sgpr_spill_count",
    "vgpr_spills": ".vgpr_spill_count",
    "scratch_bytes": ".private_segment_fixed_size",
    "dynamic_stack": ".uses_dynamic_stack",
    "lds_bytes": ".group_segment_fixed_size",
    "wave_size": ".wavefront_size",
}

stats = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["kernels"]
described = metadata.kernels(Path(sys.argv[2]).read_bytes())
assert stats and [kernel["name"] for kernel in stats] == list(described), (stats, list(described))
for kernel in stats:
    for ours, theirs in KEYS.items():
        assert kernel[ours] == described[kernel["name"]].get(theirs, 0), (kernel, ours)
