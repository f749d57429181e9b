"""How far the work on a leaf has come, in a few values that its file holds in front of its images."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ...detection.marking import Marking, MaskSettings, why_too_few
from ..provenance import Provenance, key_of, mask_key
from ..storage.checksums import scan_key
from ..work import Work
from .teaching import examples_in

MASK_SETTINGS = ("sensitivity", "grow", "smallest_spot")
WORK_SETTINGS = ("method", "settings", "split_nm")
"""Those that pass from the first marked leaf to the others."""


@dataclass(frozen=True)
class Standing:
    mask_key: str = ""
    marks_key: str = ""
    """Empty while its handwork teaches nothing."""
    dabbed: bool = False
    """Whether that could teach alone, and is not only a correction of what other leaves taught."""
    lessons_key: str = ""
    marked: float = 0.0
    """The mask's share of the leaf."""
    searched: bool = False
    """Whether an empty mask means that nothing was found, and not that nothing was looked for."""
    outdated: bool = False
    approved: bool = False
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, work: Work) -> Self:
        marking, provenance = work.marking, work.provenance or Provenance()
        examples = examples_in(marking)
        taught = scan_key(work.cube), work.cube.wavelengths, examples, marking.protected
        return cls(
            mask_key=mask_key(work.cube, marking.mask),
            marks_key=key_of(*taught) if examples.any() else "",
            dabbed=not why_too_few(examples),
            lessons_key=provenance.lessons_key,
            marked=float(marking.mask.mean()),
            searched=bool(marking.mask.any() or (provenance.learned_from and marking.settings.use_prediction)),
            outdated=marking.outdated,
            approved=work.is_approved,
            settings=settings_of(work),
        )


def settings_of(work: Work) -> dict[str, Any]:
    """As JSON gives them back, so that they compare equal after saving."""
    values = {name: getattr(work.marking.settings, name) for name in MASK_SETTINGS}
    values |= {name: getattr(work, name) for name in WORK_SETTINGS}
    return dict(json.loads(json.dumps(values, sort_keys=True)))


def inherit(work: Work, settings: dict[str, Any]) -> None:
    """Take these settings, but for those that were chosen by hand on this leaf. It clears the marking's history."""
    provenance, own = work.provenance or Provenance(), settings_of(work)
    usual = {name: getattr(MaskSettings, name) for name in MASK_SETTINGS}
    usual |= {"method": Work.method, "settings": {}, "split_nm": Work.split_nm}
    given = usual | provenance.inherited
    taken = {name: value for name, value in settings.items() if name in own and given[name] == own[name] != value}
    if not work.marking.settings.use_prediction:  # A mask that was given stays exactly that.
        taken = {name: value for name, value in taken.items() if name not in MASK_SETTINGS}
    if taken.keys() & MASK_SETTINGS:
        images, values = work.marking.state()
        values["settings"] |= {name: taken[name] for name in taken.keys() & MASK_SETTINGS}
        work.marking = Marking.from_state(images, values)
    for name in taken.keys() & WORK_SETTINGS:
        setattr(work, name, taken[name])
    work.provenance = replace(provenance, inherited=provenance.inherited | taken)
