"""Splitting each row's log-likelihood in a discrete network into a term for each cell.

With parents before their children, a cell's term is its log probability given the observed cells
before it. If its parents are all observed, that is an entry of its CPD. Otherwise it is how far the
cell changes the log-likelihood of the row so far. The term of a set is that of its report.
"""

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING
from pgmpy_local.inference.propagation import Propagator, Report, RowCodes, RowError
from pgmpy_local.model import Table, ancestral_order


def chain_rule_terms(tables: list[Table], propagator: Propagator, codes: RowCodes) -> Floats:
    """Return the terms, of shape (n_rows, n_variables), with NaN for a missing cell."""
    terms = np.full(codes.shape, np.nan)
    gaps = codes == MISSING

    # A latent class is a parent of most nodes, and each of them would sum it out anew.
    is_done = np.zeros(codes.shape[1], dtype=bool)
    for variable in np.flatnonzero(gaps.all(axis=1)).tolist():
        if len(tables[variable].variables) == 1:
            is_done = gaps.sum(axis=0) == 1
            if is_done.any():
                terms[:, is_done] = _mixture_terms(tables, variable, codes[:, is_done])

    earlier = np.full_like(codes, MISSING)
    so_far = np.zeros(codes.shape[1])
    for child in _order(tables):
        family, values = tables[child]
        earlier[child] = codes[child]
        has_term = ~gaps[child] & ~is_done
        lacks_parent = gaps[list(family[1:])].any(axis=0)

        rows = np.flatnonzero(has_term & ~lacks_parent)
        with np.errstate(divide="ignore"):
            terms[child, rows] = np.log(values[tuple(codes[v, rows] for v in family)])

        rows = np.flatnonzero(has_term & lacks_parent)
        if len(rows):
            try:
                totals = propagator.log_likelihoods(earlier.take(rows, axis=1))
            except RowError as error:
                raise RowError(rows[error.row], str(error)) from None
            terms[child, rows] = _change(so_far[rows], totals)
        so_far += np.where(has_term, terms[child], 0)

    reports = _reports(tables)
    for variable, report in reports.items():
        terms[variable] = np.where(gaps[report], terms[variable], terms[report])
    return terms[: len(tables) - len(reports)].T


def _reports(tables: list[Table]) -> dict[int, int]:
    """Return the report of each variable that has one."""
    return {t.variables[1]: t.variables[0] for t in tables if isinstance(t, Report)}


def _order(tables: list[Table]) -> list[int]:
    """Return parents before their children, with each report right after its variable."""
    reports = _reports(tables)
    order = []
    for variable in ancestral_order(tables[: len(tables) - len(reports)]):
        order.append(variable)
        if variable in reports:
            order.append(reports[variable])
    return order


def _mixture_terms(tables: list[Table], root: int, codes: RowCodes) -> Floats:
    """Return the terms of rows that lack only a root, by keeping the log joint of its states."""
    terms = np.full(codes.shape, np.nan)
    before = np.zeros(codes.shape[1])
    with np.errstate(divide="ignore"):
        joint = np.tile(np.log(tables[root].values), (codes.shape[1], 1))  # (n_rows, n_states)
        for child in _order(tables):
            family = tables[child].variables
            logs = np.log(tables[child].values)
            observed = tuple(codes[v] for v in family if v != root)
            if root not in family:
                terms[child] = logs[observed]
            elif child != root:
                joint += np.moveaxis(logs, family.index(root), -1)[observed]
                # SciPy's logsumexp takes several times as long.
                top = np.nan_to_num(joint.max(axis=1))
                after = top + np.log(np.exp(joint - top[:, None]).sum(axis=1))
                terms[child] = _change(before, after)
                before = after
    return terms


def _change(before: Floats, after: Floats) -> Floats:
    """Subtract log-likelihoods. A row that was impossible already gets -inf, and not NaN."""
    return after - np.where(after == -np.inf, 0, before)
