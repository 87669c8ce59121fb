"""The one way to train: a state and data in, a new state out."""

from eigenmlp.engine.call import Data, Hooks, Outcome
from eigenmlp.engine.interface import Settings
from eigenmlp.engine.scaling import with_standard_targets
from eigenmlp.engine.state import TrainState
from eigenmlp.engine.stochastic import fit_stochastic

_NO_HOOKS = Hooks()


def fit(state: TrainState, data: Data, settings: Settings, hooks: Hooks = _NO_HOOKS) -> Outcome:
    """Train on raw features and targets. The state's network is as `Network.converted` gives it.

    Divergence and unusable values raise ValueError. Ctrl-C, or an exception in a hook, gives the
    training done so far with that `interruption`.
    """
    if scaling := state.network.target_scaling:
        samples = with_standard_targets(data.samples, scaling)
        validation = data.validation and with_standard_targets(data.validation, scaling)
        data = Data(samples, validation, data.n_held, float(max(-samples.y.min(), samples.y.max())))
    if settings.solver != "lbfgs":
        return fit_stochastic(state, data, settings, hooks)
    from eigenmlp.engine.lbfgs import fit_lbfgs  # SciPy is slow to import

    return fit_lbfgs(state, data, settings, hooks)
