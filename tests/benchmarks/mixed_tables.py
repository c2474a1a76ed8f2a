"""Eight public tables of numbers and categories, each with a number to predict."""

from sklearn.datasets import load_diabetes

from tests.examples import public_table

TARGETS = {
    "penguins": "body_mass_g",
    "diabetes": "target",
    "concrete": "compressive_strength",
    "auto": "mpg",
    "house_prices": "price",
    "college": "Outstate",
    "diamonds": "price",
    "telco": "TotalCharges",
}
IDENTIFIERS = ["customerID", "name", "rownames"]
N_DIAMONDS = 6_000


def complete_rows(name):
    """Return the rows of a public table that have no gaps, without columns that only name them."""
    if name == "diabetes":
        return load_diabetes(as_frame=True, scaled=False).frame
    rows = public_table(name, na_values=["?", " "])
    rows = rows.drop(columns=IDENTIFIERS, errors="ignore").dropna()
    if name == "diamonds":
        rows = rows.sample(N_DIAMONDS, random_state=0)
    return rows.reset_index(drop=True)


def split(rows, seed):
    """Shuffle the rows, and return two thirds to train on and the rest to test on."""
    rows = rows.sample(frac=1, random_state=seed).reset_index(drop=True)
    n_train = len(rows) * 2 // 3
    return rows[:n_train], rows[n_train:]
