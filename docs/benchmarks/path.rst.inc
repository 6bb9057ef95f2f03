Tuning eps in one pass
----------------------

``python -m benchmarks.path`` times :class:`~skmb.IAMBCV` beside the ``GridSearchCV`` that computes the same scores, and
checks that they agree. Both get 20 thresholds, five folds and the same model: a logistic regression, or 30 rounds of
gradient boosting. Cells give the ratio of their CPU times, on one thread of an AMD EPYC.

============== ================= ================= =============== ===============
Table          Default, logistic Default, boosting Table, logistic Table, boosting
============== ================= ================= =============== ===============
breast cancer  5.9               4.8               8.3             7.6
alarm          5.0               4.2               4.7             3.0
cells          2.8               2.9               10.0            7.5
Caravan        2.2               2.2               6.8             5.2
hypercube      10.4              10.2              14.4            12.4
**Total time** **3.8**           **3.8**           **8.5**         **5.5**
============== ================= ================= =============== ===============

Thresholds share the encoding and the growing path, but each distinct subset needs its own shrinking and its own model.
Shrinking is most of the default criterion's cost, so it gains less than ``criterion="table"``.
