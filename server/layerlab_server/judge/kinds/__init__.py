"""Each kind of exercise: its parts, its cases, and the answers that the rulings allow. Start at `kind.Kind`."""
