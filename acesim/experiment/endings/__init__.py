"""How each case ended: the evidence that is gathered as it plays, and the label that follows."""
