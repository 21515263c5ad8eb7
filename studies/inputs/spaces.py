"""From settings to the search space that they describe."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from ...evaluator.errors import InputError, suggestion
from ...evaluator.llvm.catalogue import Catalogue
from ...evaluator.llvm.knobs import PHASE_OF
from ...evaluator.llvm.legacy import ANALYSES, RENAMED
from ...evaluator.llvm.parser import parse_candidate
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import Candidate, Level, Phase, PhaseGraph, PhaseOrder
from ...graphs.phase import MOST_PHASES
from ...operators import SearchSpace
from ...operators.rules import Rules
from ...operators.subspaces import fitted, with_genes, with_phases
from ..records.settings import Settings
from .built_in_graphs import built_in_graph, is_built_in
from .gene_sets import gene_set
from .graph_files import read_graph
from .order_files import WrittenOrder, read_candidates

log = logging.getLogger(__name__)


def build_space(
    settings: Settings, catalogue: Catalogue, given: PhaseGraph | None = None
) -> SearchSpace:
    """`given` takes the place of the graph's file."""
    only, include, exclude = (
        _phases(getattr(settings, key), catalogue, key) for key in ("phases", "include", "exclude")
    )
    seeds = [catalogue.levels[level] for level in settings.start]
    bases = _bases(settings, catalogue, seeds)
    listed = _listed(settings, catalogue, bases[0])
    wanted = dict.fromkeys(phase for each in listed.values() for phase in each.order)
    forms = [p for p in wanted if not _excluded(p, exclude) and (not only or p.name in only.names)]
    runs, before = gene_set(settings, catalogue)
    genes, prelude = _genes(runs, catalogue, exclude), _phases(before, catalogue, "prelude")
    if prelude and not genes:
        raise SettingError(["prelude"], "comes before the first gene, and so needs genes")
    named = [*only, *include, *forms, *(phase for run in genes.values() for phase in run)]
    if clash := [phase for phase in include if _excluded(phase, exclude)]:
        raise SettingError(["include"], f"has {clash[0]}, which is excluded")
    graph = _graph(settings, catalogue, {phase.name for phase in named}, given)
    names = [*(() if only else graph.phases), *(phase.name for phase in named)]
    variants = _variants(names, catalogue, only + include, exclude)
    for form in forms:
        variants[form.name] = list(dict.fromkeys([*variants.get(form.name, ()), form]))
    if not variants:
        raise SettingError(["exclude"], "leaves no phase to search with")
    space = SearchSpace(
        with_phases(graph, list(variants)),
        seeds,
        bases,
        variants,
        {name: max(catalogue.appeal(name), float(name in include.names)) for name in variants},
        _rules(settings, catalogue, genes, [p.name for p in named] if genes else variants),
        knobs=_knobs(settings, catalogue, variants),
    )
    if genes:
        singles = [name for name in variants if name in (only + include).names]
        space = replace(with_genes(space, genes, singles), prelude=prelude)
    longest = max((len(each.order) for each in listed.values()), default=0)
    if not settings.max_length and longest > space.rules.max_length:
        space = replace(space, rules=replace(space.rules, max_length=longest))
    notes: dict[Candidate, Mapping[str, Any]] = {}
    for written, each in listed.items():
        notes.setdefault(each, written.note)
        if objection := space.objection(each.order):
            raise SettingError(["orders"], f"{written.place} is outside the space: {objection}")
    try:
        return fitted(replace(space, listed=notes))
    except ValueError as error:
        raise SettingError(["min_length" if settings.min_length else "needs"], str(error)) from None


def unasked_risks(space: SearchSpace, settings: Settings, catalogue: Catalogue) -> frozenset[str]:
    """What a stored space has that was found risky later, and that nobody opted in to."""
    if settings.risky:
        return frozenset()
    named = _phases([*settings.phases, *settings.include], catalogue).names
    listed = (name for each in space.listed for name in each.order.names)
    unasked = {*space.graph.phases, *space.knobs} - {*named, *listed}
    return frozenset(unasked & catalogue.risks.keys())


def _knobs(
    settings: Settings, catalogue: Catalogue, phases: Collection[str]
) -> dict[str, list[dict[str, str]]]:
    return {
        name: choices
        for name, choices in catalogue.knobs.items()
        if settings.knobs
        and (settings.risky or name not in catalogue.risks)
        and (name not in PHASE_OF or PHASE_OF[name] in phases)
    }


def _listed(
    settings: Settings, catalogue: Catalogue, base: Candidate
) -> dict[WrittenOrder, Candidate]:
    """An order that names no level has the settings of any other that is made from nothing."""
    if not settings.orders:
        return {}
    with about("orders"):
        if settings.genes:
            raise InputError("lists phases, and cannot go with genes")
        listed = read_candidates(settings.orders, settings.folder, catalogue)
        forms = {p: None for each in listed.values() for p in each.order if p.parameters}
        catalogue.check(Candidate(PhaseOrder(forms)))
    return {
        written: base.with_order(each.order) if each == Candidate(each.order) else each
        for written, each in listed.items()
    }


def _phases(words: Sequence[str], catalogue: Catalogue, *key: str) -> PhaseOrder:
    with about(*key):
        candidate = parse_candidate(" ".join(words), catalogue)
        if words and not candidate.order:
            raise InputError("names only analyses, which LLVM runs by itself")
        if any(phase.parameters for phase in candidate.order):
            catalogue.check(candidate)
    return candidate.order


def _genes(
    runs: Mapping[str, Sequence[str]], catalogue: Catalogue, exclude: PhaseOrder
) -> dict[str, PhaseOrder]:
    genes = {}
    for name, words in runs.items():
        genes[name] = run = _phases(words, catalogue, "genes", name)
        if name in catalogue.entries or not re.fullmatch(r"\w[\w.-]*", name):
            raise SettingError(["genes", name], "a gene's name is one word, and not a phase's")
        if not run:
            raise SettingError(["genes", name], "has no phases")
        if clash := [phase for phase in run if _excluded(phase, exclude)]:
            raise SettingError(["genes", name], f"has {clash[0]}, which is excluded")
    return genes


def _graph(
    settings: Settings, catalogue: Catalogue, named: Collection[str], given: PhaseGraph | None
) -> PhaseGraph:
    """Naming a risky phase opts in to it; a graph that has one does not."""
    risky = {extra.name for extra in catalogue.extras(risky=True)} & catalogue.risks.keys()
    unwanted = set() if settings.risky else risky.difference(named)
    if is_built_in(settings.graph):
        return built_in_graph(settings.graph, catalogue, unwanted != risky).without(unwanted)
    with about("graph"):
        graph = _in_todays_names(given or read_graph(settings.graph, settings.folder), catalogue)
        absent = [name for name in graph.phases if name not in catalogue.entries]
        llvm = f"LLVM {catalogue.toolchain.major}"
        if len(absent) == len(graph.phases):
            raise InputError(f"{llvm} has none of the phases of {settings.graph}")
    for name in (name for name in absent if name not in ANALYSES):
        hint = suggestion(name, catalogue.entries, cutoff=0.8)
        log.warning("%s has no '%s', so the graph is used without it.%s", llvm, name, hint)
    if left_out := sorted(unwanted.intersection(graph.phases)):
        log.warning("Without --risky, the graph is used without %s", ", ".join(left_out))
    return graph.without([*absent, *unwanted])


def _in_todays_names(graph: PhaseGraph, catalogue: Catalogue) -> PhaseGraph:
    def renamed(name: str) -> str:
        plain = name if name in catalogue.entries else name.lower()
        return Phase.parse(plain if plain in catalogue.entries else RENAMED.get(plain, plain)).name

    return graph.renamed({name: renamed(name) for name in graph.phases})


def _variants(
    names: Sequence[str], catalogue: Catalogue, named: PhaseOrder, exclude: PhaseOrder
) -> dict[str, list[Phase]]:
    """A phase that is named only with parameters takes only those."""
    usual, variants = catalogue.variants(risky=True), {}
    for name in dict.fromkeys(names):
        forms = [phase for phase in named if phase.name == name and phase.parameters]
        if not forms or Phase(name) in named:
            forms = [*usual.get(name, [Phase(name)]), *forms]
        if forms := [form for form in dict.fromkeys(forms) if not _excluded(form, exclude)]:
            variants[name] = forms
    return variants


def _excluded(phase: Phase, exclude: PhaseOrder) -> bool:
    return phase in exclude or Phase(phase.name) in exclude


def _bases(settings: Settings, catalogue: Catalogue, seeds: Sequence[Candidate]) -> list[Candidate]:
    """Whose settings an order gets when it is made from nothing."""
    wanted = [catalogue.levels[Level.Oz if o.exact else Level.O3] for o in settings.objectives]
    if not seeds:
        return [level.with_order(PhaseOrder()) for level in wanted]
    return [level for level in wanted if level in seeds] or list(seeds)


def _rules(
    settings: Settings, catalogue: Catalogue, genes: Mapping[str, PhaseOrder], pool: Collection[str]
) -> Rules:
    def name_of(word: str, key: str) -> str:
        if word in genes:
            return word
        if hint := word.lower() not in catalogue.entries and suggestion(word, genes, cutoff=0.7):
            raise SettingError([key], f"no gene or phase is called '{word}'.{hint}")
        order = _phases([word], catalogue, key)
        if len(order) > 1 or (order[0].parameters and "<" in word):
            raise SettingError([key], f"takes the plain names of phases or genes, not '{word}'")
        return order[0].name

    avoid = tuple((name_of(a, "avoid"), name_of(b, "avoid")) for a, b in settings.avoid)
    needs = {
        name_of(then, "needs"): [name_of(first, "needs") for first in firsts]
        for then, firsts in settings.needs.items()
    }
    _check_needs(needs, {*pool, *genes})
    for name, run in genes.items():
        if inside := [pair for pair in pairwise(run.names) if pair in avoid]:
            raise SettingError(
                ["avoid"], "rules out the gene {}, which has {} {}".format(name, *inside[0])
            )
    pairs = tuple((first, then) for then, firsts in needs.items() for first in firsts)
    lengths = _lengths(settings, max(map(len, genes.values()), default=1))
    return Rules(*lengths, settings.max_distinct, settings.max_repeats, avoid, pairs)


def _check_needs(needs: Mapping[str, Sequence[str]], pool: Collection[str]) -> None:
    for then, firsts in needs.items():
        if then in pool and (absent := [first for first in firsts if first not in pool]):
            raise SettingError(["needs"], f"{then} needs {absent[0]}, which the search may not use")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = " before ".join(error.args[1])
        raise SettingError(["needs"], f"goes round in a circle: {circle}") from None


def _lengths(settings: Settings, longest_gene: int) -> tuple[int, int]:
    least = settings.min_length
    most = settings.max_length or max(Rules().max_length // longest_gene, least, 1)
    if least > most:
        raise SettingError(["min_length"], f"is {least}, and the maximum only {most}")
    if most * longest_gene > MOST_PHASES:
        problem = (
            f"{most} genes of {longest_gene} phases are over the limit of {MOST_PHASES} phases"
        )
        raise SettingError(["max_length"], problem)
    return least, most
