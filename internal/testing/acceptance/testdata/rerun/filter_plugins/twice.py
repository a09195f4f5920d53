class FilterModule:
    def filters(self):
        return {"twice": lambda n: 2 * n}
