class Model:
    def __init__(self, file, settings):
        pass

    def __call__(self, inputs):
        return [2 * inputs[0]]
