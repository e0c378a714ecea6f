"""A class graded in one command. `cli/grade.py` joins the steps:

intake       divides a folder or a download (`archives`) into a `handin` for each student
collecting   picks out the code in each
sending      has the Course service grade it
results      writes the feedback pages, and from the `gradebook` grades.csv, the `report` and the `summary`
"""
