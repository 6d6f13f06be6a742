"""The history of a gene cluster, after Zhang et al. 2009. Nothing here knows a file name.

dot-plot -> repeats set aside -> transitive closure -> chained pieces -> strings of atoms
         -> events unwound, species coalesced, by importance sampling -> the best history
"""
