from eigenmlp.engine.interface import CompiledEngine

_engine: CompiledEngine

predict = _engine.predict
train = _engine.train
seed = _engine.seed
fill_uniform = _engine.fill_uniform
replay = _engine.replay
