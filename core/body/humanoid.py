"""Finding the body in an unknown skeleton, from its proportions and motion. Joint names only tip the balance.

Every chain of three joints that keeps its lengths may be a limb. Chains are paired with their twins, and the two pairs
that best fit a person's proportions are the legs and the arms. A cost is a sum of squared standard scores.
"""

import re
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Bools, Floats, Ints, unit
from .motion import Motion

_SAMPLED_FRAMES = 16
_MOST_STEPS = 4  # joints from one end of a thigh or forearm to the other, with twist bones
_MOST_CHAINS, _MOST_PAIRS = 800, 40  # those kept for the next step
_WORST_COST = 11  # of a body's shape; most people's skeletons cost under 9
_NAME_BONUS = 3  # for each joint with a fitting name
_WELL_NAMED = 10  # of the limbs' 12 joints; a body with this many fitting names may have a cartoon's shape
_SKIP_COST, _LEAF_COST = 0.7, 2  # for each joint inside a thigh or a forearm; for a limb with no hand or foot
_FAN_COST = 8  # for a joint inside a limb from which several chains fan out, as fingers do
_TWINS, _STRETCH = 0.07, 0.03  # the usual relative difference between the sides' lengths, and between frames'
# Ratios of lengths: the usual value, and the standard deviation of its logarithm.
_TORSO_TO_LEG, _ARM_TO_LEG = (0.58, 0.2), (0.63, 0.18)
_HEAD_HEIGHT = 0.45  # of the torso, above the shoulders
_HELPER = "twist|roll|share|pole|target|thumb|index|middle|ring|pinky|finger|(end|site|nub)$"


class NotHumanoidError(ValueError):
    """Its text says what is missing."""


@dataclass(frozen=True)
class _LimbKind:
    names: tuple[str, str, str]  # patterns for the top, middle and end joints
    upper_to_lower: tuple[float, float]
    width_to_length: tuple[float, float]  # between the two tops
    longest_tail: float  # the hand or foot, as a share of the limb


_LEG = _LimbKind(
    ("thigh|up(per)?leg|hip|femur", "knee|shin|calf|tibia|(?<!up)(?<!upper)leg", "foot|ankle"),
    *((1.0, 0.18), (0.23, 0.35), 0.4),
)
_ARM = _LimbKind(
    ("sho?u?lde?r|humerus|(?<!fore)(?<!lower)arm", "forearm|lo(w|wer)?arm|elbow|radius", "hand|wrist"),
    *((1.2, 0.2), (0.65, 0.3), 0.55),
)


@dataclass(frozen=True, eq=False)
class Humanoid:
    """Joint numbers in a motion."""

    legs: Ints  # (2, 3) the left, then the right: hip, knee and ankle
    arms: Ints  # (2, 3) shoulder, elbow and wrist
    head: int | None

    def hips(self, motion: Motion) -> Floats:
        return motion.positions[:, self.legs[:, 0]].mean(axis=1)

    def torso(self, motion: Motion) -> Floats:
        """(frames, 3) from between the hips to between the shoulders."""
        return motion.positions[:, self.arms[:, 0]].mean(axis=1) - self.hips(motion)

    def leftward(self, motion: Motion) -> Floats:
        """(frames, 3) halfway between the hips' line and the shoulders'."""
        return unit(sum(unit(motion.line(pair[1, 0], pair[0, 0])) for pair in (self.legs, self.arms)))

    def leg_length(self, motion: Motion) -> float:
        return sum(motion.length(hip, knee) + motion.length(knee, ankle) for hip, knee, ankle in self.legs) / 2


def find_humanoid(motion: Motion) -> Humanoid:
    motion = motion.sampled(_SAMPLED_FRAMES)
    legs, arms = _limbs(motion)
    if (motion.line(*legs[:, 0]) * motion.line(*arms[:, 0])).sum() < 0:
        arms = arms[::-1]
    body = Humanoid(legs, arms, None)
    if _on_four_legs(motion, body):
        raise NotHumanoidError("it stands on four legs")
    if not _left_comes_first(motion, body):
        body = Humanoid(legs[::-1], arms[::-1], None)
    return Humanoid(body.legs, body.arms, _head(motion, body))


def named(motion: Motion, pattern: str) -> Bools:
    return np.array([bool(found) for found in map(re.compile(pattern).search, motion.plain_names)])


def toe_of(motion: Motion, knee: int, ankle: int) -> int | None:
    """The joint nearest to where the ball of a foot would be, if there is one."""
    beyond = np.flatnonzero(motion.leads_to[ankle])
    shares = np.array([motion.length(ankle, joint) for joint in beyond.tolist()]) / motion.length(knee, ankle)
    errors = abs(shares - 0.35) + named(motion, "heel")[beyond]
    return int(beyond[errors.argmin()]) if errors.min() < 0.25 else None


def _limbs(motion: Motion) -> tuple[Ints, Ints]:
    chains, lengths, costs = _chains(motion)
    tops = motion.positions[:, chains[:, 0]]
    related = motion.leads_to[np.ix_(chains[:, 0], chains[:, 0])]
    scores = np.log(lengths) / _TWINS
    pairs = KDTree(scores).query_pairs(3.5, output_type="ndarray")
    pairs = pairs[~(related | related.T)[tuple(pairs.T)]]
    if not len(pairs):
        raise NotHumanoidError("it has no pair of limbs")
    depths = motion.leads_to.sum(axis=0)[chains[pairs]]
    shared = np.square(np.diff(scores[pairs], axis=1)).sum(axis=(1, 2)) + costs[pairs].mean(axis=1)
    shared += np.ptp(depths, axis=1).sum(axis=1) + 0.01 * depths[..., 2].mean(axis=1)
    sizes = lengths[pairs].mean(axis=1)
    starts, start_of = np.unique(chains[:, 0], return_inverse=True)
    apart = np.linalg.norm(motion.positions[:, starts, None] - motion.positions[:, None, starts], axis=3).mean(axis=0)
    size, width = sizes.sum(axis=1), apart[tuple(start_of[pairs].T)]
    tail = motion.reach[chains[pairs, 2]].min(axis=1) / size
    helpers = named(motion, _HELPER)

    def best(kind: _LimbKind) -> tuple[Ints, Floats, Ints]:
        fitting = [(named(motion, name) & ~helpers)[chains[pairs, n]] for n, name in enumerate(kind.names)]
        hints = np.sum(fitting, axis=(0, 2))
        cost = shared + _unusual(sizes[:, 0] / sizes[:, 1], kind.upper_to_lower) - _NAME_BONUS * hints
        cost += _NAME_BONUS * helpers[chains[pairs]].sum(axis=(1, 2))
        cost += _unusual(width / size, kind.width_to_length) + np.clip((tail - kind.longest_tail) / 0.1, 0, 2) ** 2
        chosen = np.argsort(cost, kind="stable")[:_MOST_PAIRS]
        return chosen, cost[chosen], hints[chosen]

    (legs, leg_costs, leg_hints), (arms, arm_costs, arm_hints) = best(_LEG), best(_ARM)
    hips, shoulders = (tops[:, pairs[each]].mean(axis=2) for each in (legs, arms))
    torso = np.linalg.norm(hips[:, :, None] - shoulders[:, None], axis=3).mean(axis=0)
    cost = leg_costs[:, None] + arm_costs + _unusual(torso / size[legs, None], _TORSO_TO_LEG)
    cost += _unusual(size[arms] / size[legs, None], _ARM_TO_LEG)
    cost[(related | related.T)[pairs[legs][:, None, :, None], pairs[arms][None, :, None]].any(axis=(2, 3))] = np.inf
    leg, arm = np.unravel_index(cost.argmin(), cost.shape)
    found = chains[pairs[legs[leg]]], chains[pairs[arms[arm]]]
    hints = leg_hints[leg] + arm_hints[arm]
    shape_cost = cost[leg, arm] + _NAME_BONUS * hints * (hints < _WELL_NAMED)
    if not shape_cost < _WORST_COST or not motion.leads_to[:, np.ravel(found)].all(axis=1).any():
        raise NotHumanoidError("it has no two arms and two legs in a person's proportions")
    return found


def _chains(motion: Motion) -> tuple[Ints, Floats, Floats]:
    """Possible limbs (n, 3), the lengths of their halves (n, 2), and their costs whether as arms or as legs."""
    parents, above = np.array([*motion.parents, -1]), [np.arange(len(motion.parents))]
    for _ in range(2 * _MOST_STEPS):
        above.append(parents[above[-1]])
    steps = range(1, _MOST_STEPS + 1)
    chains = np.concatenate([np.stack([above[a + b], above[a], above[0]], axis=1) for a in steps for b in steps])
    chains = chains[chains[:, 0] >= 0]
    spans = np.linalg.norm(np.diff(motion.positions[:, chains], axis=2), axis=3)
    lengths = spans.mean(axis=0)
    stretch = (spans.std(axis=0) / np.maximum(lengths, 1e-12)).max(axis=1)
    shortest = 1e-3 * motion.bone_lengths.max()
    size = (
        lengths.sum(axis=1) * (lengths.min(axis=1) > np.maximum(0.38 * lengths.max(axis=1), shortest)) * (stretch < 0.3)
    )
    kept = np.argsort(-size, kind="stable")[: min(_MOST_CHAINS, (size > 0.15 * size.max(initial=0)).sum())]
    bones_above = (motion.bone_lengths > shortest).astype(float) @ motion.leads_to
    skipped = bones_above[chains[kept, 2]] - bones_above[chains[kept, 0]] - 2
    branches = np.bincount(parents[:-1][motion.reach > shortest] + 1, minlength=len(parents))[1:]
    fans_above = (branches > 2).astype(float) @ motion.leads_to
    fans = fans_above[parents[chains[kept, 2]]] - fans_above[chains[kept, 0]]
    costs = np.minimum(stretch[kept] / _STRETCH, 2) ** 2 + _SKIP_COST * skipped + _FAN_COST * fans
    return chains[kept], lengths[kept], costs + _LEAF_COST * (motion.reach[chains[kept, 2]] < shortest)


def _unusual(ratios: Floats, usual: tuple[float, float]) -> Floats:
    return np.square(np.log(np.maximum(ratios, 1e-9) / usual[0]) / usual[1])


def _on_four_legs(motion: Motion, body: Humanoid) -> bool:
    """A person may crawl, but has a short trunk and does not rest so."""

    def crawls(motion: Motion) -> bool:
        legs, arms = (unit(sum(unit(motion.line(a, b)) for a, _, b in pair)) for pair in (body.legs, body.arms))
        square, parallel = abs((legs * unit(body.torso(motion))).sum(axis=1)), (legs * arms).sum(axis=1)
        return bool(np.median(square) < 0.6 and np.median(parallel) > 0.5)

    long = np.linalg.norm(body.torso(motion), axis=1).mean() > 0.85 * body.leg_length(motion)
    return crawls(motion) and bool(long or crawls(motion.at_rest()))


def _left_comes_first(motion: Motion, body: Humanoid) -> bool:
    """Knees bend backwards and feet point forwards. That outweighs the names, as it does when one watches the file."""
    leftward, evidence = unit(motion.line(body.legs[1, 0], body.legs[0, 0])), 0.0
    for hip, knee, ankle in body.legs:
        shin = unit(motion.line(knee, ankle))
        turns = np.cross(unit(motion.line(hip, knee)), shin)
        if (toe := toe_of(motion, knee, ankle)) is not None:
            turns += np.cross(unit(motion.line(ankle, toe)), shin)
        evidence += (turns * leftward).sum(axis=1).mean()
    for word, sign in (("left", 1), ("right", -1)):
        pattern = re.compile(rf"(?i:{word})|(?<![A-Za-z])(?i:{word[0]})(?![a-z])")
        for side, joints in zip((1, -1), np.hstack([body.legs, body.arms]), strict=True):
            evidence += 0.03 * sign * side * sum(bool(pattern.search(motion.names[joint])) for joint in joints)
    if abs(evidence) < 0.05:
        raise NotHumanoidError("nothing tells its left from its right: no feet, bent knees or names of sides")
    return evidence > 0


def _head(motion: Motion, body: Humanoid) -> int | None:
    """Of the joints that branch from the trunk, the one that stays about a neck's length above the shoulders."""
    torso, tops = body.torso(motion), np.concatenate([body.legs[:, 0], body.arms[:, 0]])
    size = np.linalg.norm(torso, axis=1).mean()
    from_shoulders = (motion.positions - (body.hips(motion) + torso)[:, None]) / size
    error = np.linalg.norm(from_shoulders - _HEAD_HEIGHT * unit(torso)[:, None], axis=2).mean(axis=0)
    free = ~motion.leads_to[tops].any(axis=0) & ~motion.leads_to[:, tops].any(axis=1)
    free &= motion.leads_to[motion.fork(tops[0], tops[2])] & (error < 0.6)
    cost = error + 0.02 * motion.leads_to.sum(axis=0)  # eyes and jaws come after the head
    cost -= 0.5 * (named(motion, "head") & ~named(motion, "top|fore|" + _HELPER))
    return int(np.where(free, cost, np.inf).argmin()) if free.any() else None
