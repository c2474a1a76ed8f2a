"""Pictures, each drawn to the end, beside matplotlib drawing as many bare artists."""

from pgmpy_local import plot
from tests.benchmarks.interfaces.cases import case, floor
from tests.benchmarks.interfaces.continuous import hybrid
from tests.benchmarks.interfaces.inputs import evidence, network, tree_cpd
from tests.benchmarks.interfaces.series import HORIZON, fitted

PICTURES = {
    "network": lambda size: plot(network(size)),
    "posteriors": lambda size: plot(network(size), evidence=evidence(size)),
    "decision graph": lambda size: plot(tree_cpd(size)),
    "hybrid network": lambda size: plot(hybrid(size)),
    "forecast": lambda size: plot(fitted(size)[0].forecast(HORIZON)),
}


def finish(figure):
    from matplotlib import pyplot

    figure.canvas.draw()
    pyplot.close(figure)


def bare_twin(figure):
    """Return a function that draws a figure's texts, and a rectangle for each other artist."""
    from matplotlib import pyplot
    from matplotlib.patches import Rectangle

    def draw():
        twin = pyplot.figure(figsize=figure.get_size_inches())
        for original in figure.axes:
            ax = twin.add_axes(original.get_position())
            ax.axison = original.axison
            for text in original.texts:
                ax.text(0.5, 0.5, text.get_text(), size=text.get_size())
            for _ in [*original.patches, *original.lines, *original.collections]:
                ax.add_artist(Rectangle((0, 0), 0.01, 0.01))
        finish(twin)

    return draw


@case("plot", over=PICTURES)
def picture(size, kind):
    figure = PICTURES[kind](size).figure
    finish(figure)
    twin = floor("matplotlib draws as many artists", bare_twin(figure))
    return lambda: finish(PICTURES[kind](size).figure), twin
