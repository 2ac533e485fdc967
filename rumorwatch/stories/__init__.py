"""The second stage: groups cascades into stories, matches fact-checks, and chooses what pages."""
