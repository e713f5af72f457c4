class UntranslatableError(Exception):
    """Why a module, or one call of it, must stay in PyTorch."""

    def __init__(self, reason: str, place: str = "", about_graph: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place  # FILE:LINE
        self.about_graph = about_graph  # a graph with other properties might not meet it

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason
