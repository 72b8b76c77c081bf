class Adapter:
    def __init__(self, load):
        self.factor = 3 if load.artifact.read_bytes() == b"half written" else 2
        self.fault = load.options["fault"]
        if self.fault == "missing":
            raise ImportError("no module named imaginary")

    def describe(self):
        return {"device": "cpu", "threads": 1}

    def bind(self, inputs):
        return (lambda: 1 / 0) if self.fault == "raise" else (lambda: inputs[0] * self.factor)

    def outputs(self, result):
        return [result]
