"""Granger tests and forecasts, beside tigramite and statsmodels."""

from functools import cache

from pgmpy_local import GrangerSearch
from tests.benchmarks.interfaces.cases import Job, case, cases_of_methods, floor, peer
from tests.examples import blank
from tests.simulated_series import simulate_system

N_LAGS, HORIZON = 3, 12


@cache
def system(size):
    """Return 5 series of 200 steps, or 20 of 2,000."""
    return simulate_system(size.n_columns // 2, 200 if size.name == "small" else 2_000, seed=0)[0]


def autoregression(data):
    from statsmodels.tsa.api import VAR

    return VAR(data.to_numpy()).fit(N_LAGS)


@cache
def fitted(size):
    return GrangerSearch().fit(system(size)), autoregression(system(size))


@case("GrangerSearch.fit")
def search(size):
    from tests.benchmarks.granger import pcmci

    data = system(size)
    return lambda: GrangerSearch().fit(data), peer(
        "tigramite's PCMCI", lambda: pcmci([data], N_LAGS)
    )


@case("GrangerSearch.fit", over=["gaps", "states"])
def harder_search(size, kind):
    whole = system(size)
    data = blank(whole, 0.01, seed=0) if kind == "gaps" else whole > whole.median()
    one_fit = floor("statsmodels fits a VAR", lambda: autoregression(whole))
    return lambda: GrangerSearch().fit(data), one_fit


@case("GrangerSearch.forecast")
def forecast(size):
    ours, theirs = fitted(size)
    rival = Job(lambda: theirs.forecast_interval(theirs.endog[-N_LAGS:], HORIZON))
    return lambda: ours.forecast(HORIZON), peer("statsmodels' VAR", rival)


@case("GrangerSearch.impulse_response")
def impulse_response(size):
    ours, theirs = fitted(size)
    rival = peer("statsmodels' VAR", lambda: theirs.irf(HORIZON).stderr())
    return lambda: ours.impulse_response(HORIZON), rival


USES = {
    "evidence": lambda search, data: search.evidence(data),
    "predict": lambda search, data: search.predict(data),
    "score": lambda search, data: search.score(data),
    "unroll": lambda search, data: search.unroll(HORIZON),
}


@cases_of_methods("GrangerSearch", USES)
def use(size, call):
    ours, data = fitted(size)[0], system(size)
    return lambda: call(ours, data), floor("statsmodels fits a VAR", lambda: autoregression(data))
