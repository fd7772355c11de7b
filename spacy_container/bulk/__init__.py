"""Tag a whole corpus: records stream from files, through a pipeline, to one output."""
