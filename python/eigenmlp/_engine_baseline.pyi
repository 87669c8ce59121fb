from eigenmlp.engine.interface import CompiledEngine

_engine: CompiledEngine

predict = _engine.predict
train = _engine.train
gradient = _engine.gradient
seed = _engine.seed
fill_uniform = _engine.fill_uniform
shapley = _engine.shapley
row_mean = _engine.row_mean
replay = _engine.replay
