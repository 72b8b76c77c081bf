"""The model of the conformance suite, in each framework that is a source.

The inputs and the outputs are alike in shape and not in alphabetical order, so only names can pair them.
"""

PYTORCH = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.full((64, 64), 1 + 2**-12))
        self.dropout = torch.nn.Dropout()

    def forward(self, z, a, unused, steps):
        small = torch.sigmoid(a - 13).view(-1, 8, 8)
        return self.dropout(z @ self.weight).relu_(), z - 2 * a, steps + 1, small

def build():
    steps = torch.tensor([[1, 5]], dtype=torch.STEPS)
    return Model(), (torch.ones(1, 64), torch.zeros(1, 64), torch.zeros(1, 2), steps)
"""

TENSORFLOW = """
import keras
import numpy as np

z, a, unused = keras.Input((64,), name="z"), keras.Input((64,), name="a"), keras.Input((2,), name="unused")
steps = keras.Input((2,), dtype="STEPS", name="steps")
dense = keras.layers.Dense(64, use_bias=False)
small = keras.layers.Reshape((8, 8))(keras.ops.sigmoid(a - 13))
outputs = [keras.layers.Dropout(0.5)(dense(z)), z - 2 * a, steps + 1, small]
dense.set_weights([np.full((64, 64), 1 + 2**-12)])
keras.Model([z, a, unused, steps], outputs).save("model.keras")
"""

# Neither Paddle nor MXNet can save a model with an input that it does not use.
PADDLE = """
import paddle
from paddle.static import InputSpec

class Model(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        start = paddle.nn.initializer.Constant(1 + 2**-12)
        self.weight = self.create_parameter([64, 64], default_initializer=start)
        self.dropout = paddle.nn.Dropout()

    def forward(self, z, a, unused, steps):
        small = paddle.nn.functional.sigmoid(a - 13).reshape([-1, 8, 8])
        later = steps + paddle.ones_like(steps)  # Paddle 3.3 drops a final "+ 1" when it saves.
        return self.dropout(z @ self.weight), z - 2 * a + 0 * unused[:, :1], later, small

model = Model()
model.eval()
inputs = [InputSpec([None, size], "float32", name) for name, size in (("z", 64), ("a", 64), ("unused", 2))]
paddle.jit.save(model, "model", [*inputs, InputSpec([None, 2], "STEPS", "steps")])
"""

MXNET = """
import mxnet as mx

z, a = mx.sym.var("z", shape=(0, 64)), mx.sym.var("a", shape=(0, 64))
unused, steps = mx.sym.var("unused", shape=(0, 2)), mx.sym.var("steps", shape=(0, 2), dtype="STEPS")
dense = mx.sym.Dropout(mx.sym.FullyConnected(z, num_hidden=64, no_bias=True, name="dense"))
difference = mx.sym.broadcast_add(z - 2 * a, mx.sym.sum(unused * 0, axis=1, keepdims=True))
small = mx.sym.sigmoid(a - 13).reshape((-1, 8, 8))
mx.sym.Group([dense, difference, steps + 1, small]).save("model-symbol.json")
mx.nd.save("model-0000.params", {"arg:dense_weight": mx.nd.full((64, 64), 1 + 2**-12)})
"""

# The script that writes the model, and the file that it writes.
OTHERS = {
    "tensorflow": (TENSORFLOW, "model.keras"),
    "paddle": (PADDLE, "model.json"),
    "mxnet": (MXNET, "model-symbol.json"),
}
