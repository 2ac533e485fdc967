"""The web page on which a team reviews stories and gives verdicts."""
