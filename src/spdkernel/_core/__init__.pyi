from . import color as color
from . import embeddings as embeddings
from . import functions as functions
from . import means as means
from . import regression as regression

available: list[str]
instruction_set: str

def use(name: str) -> None: ...
