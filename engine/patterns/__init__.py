"""Pattern mining. Each file here is a method, and the folders hold what they compute with.

| Folder | Holds |
|---|---|
| `mining` | the search, its index and the meaning of minsup, for every kind of pattern |
| `sets`, `sequential`, `windowed`, `linked` | the miners of itemsets, sequences, episodes, graphs |
| `variants`, `cohorts` | patterns set against an outcome: in baskets, and in cases |
| `sifting`, `using` | what is done with patterns once they are mined |
| `journeys` | the numbers behind the pictures of cases |
"""
