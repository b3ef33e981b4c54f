"""Two communities settle apart, and then meet. Whose word wins?"""

from collections import Counter

from whorf.lab import fork, run

SHARES = {"large": 0.6, "small": 0.4}  # groups take the agents in order of name

apart = run(
    "naming",
    log="contact.db",
    agents=100,
    games=10_000,
    repeats=20,
    seed=1,
    network={"use": "communities", "shares": list(SHARES.values()), "between": 0},
    groups={name: {"share": share} for name, share in SHARES.items()},
    measures=[{"use": "consensus", "group": name, "name": name} for name in SHARES],
)
assert all(each["measures"] == {"large": 1, "small": 1} for each in apart.describe())

together = fork(
    apart,
    run=apart.numbers,
    games=200_000,
    until="consensus >= 1",
    sweep={"network.between": [0.05, 0.5]},
)

winners = Counter()
for each in together.describe():
    played = together.run(each["run"])
    before, after = played.state(10_000).agent(0), played.state().agent(0)
    winner = "large" if after.lexicon == before.lexicon else "small"
    settled = each["stopped_by"] == "until"
    winners[each["settings"]["network.between"], winner if settled else "neither"] += 1

for (between, winner), runs in sorted(winners.items()):
    print(f"between = {between}: {winner} wins in {runs} runs")
