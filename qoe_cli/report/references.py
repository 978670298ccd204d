"""The works that a methods paragraph may cite, under the words that cite them."""

REFERENCES = {
    "Agarwal et al., 2007": "Agarwal, S., et al. (2007). Generalized non-metric multidimensional scaling. AISTATS.",
    "Anand et al., 2026": "Anand et al. (2026). LORE: Jointly learning the intrinsic dimensionality and relative "
    "similarity structure from ordinal data. ICLR.",
    "Attneave, 1950": "Attneave, F. (1950). Dimensions of similarity. American Journal of Psychology, 63, 516-556.",
    "Bell and McCaffrey, 2002": "Bell, R. M., and McCaffrey, D. F. (2002). Bias reduction in standard errors for "
    "linear regression with multi-stage samples. Survey Methodology, 28, 169-181.",
    "Carroll and Chang, 1970": "Carroll, J. D., and Chang, J.-J. (1970). Analysis of individual differences in "
    "multidimensional scaling via an N-way generalization of “Eckart-Young” decomposition. Psychometrika, 35, 283-319.",
    "Efron, 1979": "Efron, B. (1979). Bootstrap methods: Another look at the jackknife. Annals of Statistics, 7, 1-26.",
    "Felsenstein, 1985": "Felsenstein, J. (1985). Confidence limits on phylogenies: An approach using the bootstrap. "
    "Evolution, 39, 783-791.",
    "Freedman and Lane, 1983": "Freedman, D., and Lane, D. (1983). A nonstochastic interpretation of reported "
    "significance levels. Journal of Business and Economic Statistics, 1, 292-298.",
    "Hebart et al., 2020": "Hebart, M. N., Zheng, C. Y., Pereira, F., and Baker, C. I. (2020). Revealing the "
    "multidimensional mental representations of natural objects underlying human similarity judgements. "
    "Nature Human Behaviour, 4, 1173-1185.",
    "Hou et al., 2022": "Hou, W., et al. (2022). Quaternion ordinal embedding. IJCAI.",
    "Kingma and Ba, 2015": "Kingma, D. P., and Ba, J. (2015). Adam: A method for stochastic optimization. ICLR.",
    "Kruskal, 1964": "Kruskal, J. B. (1964). Multidimensional scaling by optimizing goodness of fit to a nonmetric "
    "hypothesis. Psychometrika, 29, 1-27.",
    "Liu and Nocedal, 1989": "Liu, D. C., and Nocedal, J. (1989). On the limited memory BFGS method for large scale "
    "optimization. Mathematical Programming, 45, 503-528.",
    "Luce, 1959": "Luce, R. D. (1959). Individual Choice Behavior. Wiley.",
    "Luce, 1963": (
        "Luce, R. D. (1963). Detection and recognition. In Handbook of Mathematical Psychology, volume 1. Wiley."
    ),
    "Maloney and Yang, 2003": "Maloney, L. T., and Yang, J. N. (2003). Maximum likelihood difference scaling. "
    "Journal of Vision, 3, 573-585.",
    "McCullagh, 1980": "McCullagh, P. (1980). Regression models for ordinal data. Journal of the Royal Statistical "
    "Society, Series B, 42, 109-142.",
    "Saitou and Nei, 1987": "Saitou, N., and Nei, M. (1987). The neighbor-joining method: A new method for "
    "reconstructing phylogenetic trees. Molecular Biology and Evolution, 4, 406-425.",
    "Sattath and Tversky, 1977": "Sattath, S., and Tversky, A. (1977). Additive similarity trees. Psychometrika, 42, "
    "319-345.",
    "Suzuki et al., 2019": "Suzuki, A., et al. (2019). Hyperbolic ordinal embedding. ACML.",
    "Tamuz et al., 2011": "Tamuz, O., et al. (2011). Adaptively learning the crowd kernel. ICML.",
    "Terada and von Luxburg, 2014": "Terada, Y., and von Luxburg, U. (2014). Local ordinal embedding. ICML.",
    "van der Maaten and Weinberger, 2012": (
        "van der Maaten, L., and Weinberger, K. (2012). Stochastic triplet embedding. MLSP."
    ),
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
