Past the memory of a cluster
----------------------------

``python -m benchmarks.cluster`` writes 3,000,000 rows × 100 features to 300 Parquet files. They take 2.44 GB, twice the
combined limit of two one-thread worker processes of 600 MB each. It fits :class:`~skmb.IAMB` there and in memory, which
takes 3.7 GB. The times are from two cores of an AMD EPYC that also ran another job.

===================================== ==================== ====================
Criterion                             ``"table"``          ``"gaussian"``
===================================== ==================== ====================
Columns                               3 levels             continuous
Blanket                               as in memory         as in memory
Largest difference in ``scores_``     1.3e-14 bits         3.3e-14 bits
A worker's peak memory                429 MB               469 MB
Whole fit                             103 s                118 s
Moved in the whole fit                211 MB               281 MB
Moved up to the end of tier 1         28 MB                281 MB
Moved in tiers 2, 3, 4 and 5          7, 17, 42 and 105 MB nothing
===================================== ==================== ====================

Bytes are all that crossed the loopback interface, task graphs and heartbeats included. A tier of the table criterion
moves one table of counts for each partition, which grows with the members' levels: for the same rows, larger partitions
move less. The gaussian criterion gathers its summaries and products before the first tier.

A worker holds nearly 400 MB with skmb's dependencies loaded, and Dask pauses it at 80% of its limit. With a limit of
500 MB the fit stalls, so give each worker at least 600 MB.
