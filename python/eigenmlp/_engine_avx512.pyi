from eigenmlp._engine_baseline import *  # noqa: F403
