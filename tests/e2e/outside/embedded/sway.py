import numpy as np

import sough

forest = sough.open("scene.yaml")
start = forest.segment_ends(0)
for _ in range(6):
    forest.step(15)
    moved_m = np.linalg.norm(forest.segment_ends(0) - start, axis=1).max()
    print(f"tick {forest.tick}: at {moved_m:.3f} m")
