"""WCL-BBCD: its ablation, its speed, and when it overtakes the few-shot tagger."""
