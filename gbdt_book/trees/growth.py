"""Growing one tree: find each leaf's best split, make the most deserving, and repeat.

Every thread runs `grow` and keeps its own copy of the tree. They share out the features to
search and the rows to move, wait for each other, and then all make the same decision.
"""

from gbdt_book.arrays import Floats, Integers
from gbdt_book.machine.compiler import compilable, compiled
from gbdt_book.machine.team import Team
from gbdt_book.trees.bins import Bins
from gbdt_book.trees.desk import Desk
from gbdt_book.trees.gain import Rules
from gbdt_book.trees.gradients import scale_rules
from gbdt_book.trees.level_sets import count_level_set_bytes
from gbdt_book.trees.pruning import prune, renumber
from gbdt_book.trees.queue import first_waiting, is_empty, set_priority
from gbdt_book.trees.recording import record_leaf, record_split
from gbdt_book.trees.rows import Rows
from gbdt_book.trees.scan import Scan
from gbdt_book.trees.search import Splitter, choose_feature, search


@compiled
def grow(
    splitter: Splitter,
    bins: Bins,
    rows: Rows,
    scan: Scan,
    desk: Desk,
    team: Team,
    rules: Rules,
    r: Floats,
    h: Floats,
    w: Floats,
    seed: int,
    leaf: Integers,
) -> tuple[int, int]:
    """Grow a tree on the rows with weight, and note their leaves. Count its nodes and bytes."""
    nodes, totals, queue = desk.nodes, desk.totals, desk.queue
    centre = rules.l2 == 0 and rules.l1 == 0  # then no gain depends on the mean gradient
    scales = splitter.begin(r, h, w, centre, team)
    rules = scale_rules(rules, scales)

    # 1. Start with one leaf that holds every row.
    rows.fill_root(w, team)
    team.wait()
    record_leaf(desk, 0, rows.n_rows(0, team), 0, rules)
    newest, n_nodes, n_bytes = 0, 1, 0

    while True:
        # 2. Find the best split of each new leaf, and queue the leaves that gain by it.
        for v in range(newest, n_nodes):
            if totals[v].is_open:
                splitter.load(v, totals, rows, team)
                splitter.add_up(v, totals[v], centre, rows, team)
                gains = desk.gains[v % 2]
                seed = search(splitter, v, totals[v], bins, rows, scan, rules, team, seed, gains)
        team.wait()
        for v in range(newest, n_nodes):
            if totals[v].is_open and choose_feature(totals[v], desk.gains[v % 2], rules):
                set_priority(queue, v, totals[v].gain if rules.best_first else nodes[v].depth + 1.0)

        # 3. Take the most deserving leaf, unless there is none or the tree is full.
        if is_empty(queue) or n_nodes // 2 + 1 == rules.max_leaves:
            break
        v = _take_next(desk, rules)

        # 4. Give it a question and two children.
        splitter.load(v, totals, rows, team)
        n_left = record_split(splitter, v, bins, scan, desk, rules, scales, n_bytes)
        nodes[v].left = newest = n_nodes
        record_leaf(desk, newest, n_left, nodes[v].depth + 1, rules)
        record_leaf(desk, newest + 1, totals[v].count - n_left, nodes[v].depth + 1, rules)
        n_nodes, n_bytes = n_nodes + 2, n_bytes + count_level_set_bytes(nodes[v])

        # 5. Share out its rows between them.
        rows.split(v, newest, bins.codes[nodes[v].feature], desk.to_left, team)
        team.wait()
        if totals[newest].is_open or totals[newest + 1].is_open:
            splitter.divide(v, newest, totals, desk.to_left, rows, team)

    for v in range(n_nodes):  # the next tree uses the same queue
        set_priority(queue, v, 0.0)

    # 6. Undo the splits that gain less than γ.
    prune(nodes[:n_nodes], totals, rules.min_split_gain)
    return renumber(nodes[:n_nodes], totals, rows, team, leaf), n_bytes


@compilable
def _take_next(desk: Desk, rules: Rules) -> int:
    """Withdraw the oldest of the leaves that tie for the greatest gain, or else for depth.

    Without a limit on leaves every one gets its turn, and deepest first needs few histograms.
    """
    v = first_waiting(desk.queue, 0.0)
    if rules.best_first:
        v = first_waiting(desk.queue, desk.totals[v].margin)
    set_priority(desk.queue, v, 0.0)
    return v
