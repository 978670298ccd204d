"""Which comparisons a run's fits visit, and whether its models share one compiled program."""

from weakref import WeakKeyDictionary

from qoe_cli.config.settings import Settings
from qoe_cli.data.checks import too_few
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.source import Source
from qoe_cli.data.splits import Split
from qoe_cli.fitting.observations import MOST_COMPARISONS_TO_SHARE, PackedStudy, Richest
from qoe_cli.fitting.runtime.parallel import runs_batches
from qoe_cli.fitting.solvers.auto import MOST_COMPARISONS_FOR_FULL_GRADIENTS
from qoe_cli.participants.base import Participants
from qoe_cli.participants.weights import Weights
from qoe_cli.support import limits

# For all the runs of a sweep.
_packed: WeakKeyDictionary[Source, dict[Richest | None, PackedStudy]] = WeakKeyDictionary()


def is_screened(settings: Settings, data: Judgments) -> bool:
    """Screening takes fits of its own, which a plain run that treats everybody alike does without."""
    is_about_people = settings.plan.split_halves or data.compares_people or not settings.method.participants.is_pooled
    return bool(is_about_people) and len(data.subjects) > 1 and not too_few(data)


def whole_study(
    source: Source, is_about_people: bool, has_many_models: bool = False, has_rivals: bool = False
) -> PackedStudy:
    data = source.data
    people = Weights("auto") if is_about_people and len(data.subjects) > 1 else Participants()
    richest = None
    if (has_many_models or has_rivals or not people.is_pooled) and len(data) <= MOST_COMPARISONS_FOR_FULL_GRADIENTS:
        richest = Richest(people, has_rivals and data.n_items <= limits.ITEMS_TO_COMPARE_GEOMETRIES)
    return _packed.setdefault(source, {}).setdefault(richest, PackedStudy(data, richest=richest))


def study_of_split(settings: Settings, whole: PackedStudy, parts: Split, n_splits: int) -> PackedStudy:
    """Splits share the whole study's comparisons, as weights on them, where that saves a transfer or a program."""
    if settings.split.by in ("triplet", "row"):
        return PackedStudy(parts.training.data, keeps_trials_whole=False, richest=whole.richest)
    most = MOST_COMPARISONS_TO_SHARE * (n_splits > 1 or is_screened(settings, whole.data))
    most = MOST_COMPARISONS_FOR_FULL_GRADIENTS if runs_batches() else most
    is_apart = len(whole.data) > most or parts.cuts_trials or settings.method.optimizer.comparisons_per_batch()
    return PackedStudy(parts.training.data, richest=whole.richest) if is_apart and len(parts.test) else whole
