"""`Parquet`, and the index that tells the native source where its images lie."""
