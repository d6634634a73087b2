"""Re-identification, data association, the slot policy and offline tracklet merging."""
