import threading


class Adapter:
    def __init__(self, load):
        self.factor = 3 if load.artifact.read_bytes() == b"half written" else 2
        self.fault = load.options["fault"]
        if self.fault == "missing":
            raise ImportError("no module named imaginary")

    def wait(self):
        if self.fault == "late":
            self.work.join()

    def place(self, placement):
        pass

    def describe(self):
        if self.fault == "late":
            return {"device": "cuda", "placements": "resident"}
        return {"device": "cpu", "threads": 1}

    def bind(self, inputs):
        def start():
            result = inputs[0].copy()
            self.work = threading.Timer(0.02, result.__imul__, [2])
            self.work.start()
            return result

        if self.fault == "late":
            return start
        return (lambda: 1 / 0) if self.fault == "raise" else (lambda: inputs[0] * self.factor)

    def outputs(self, result):
        return [result]
