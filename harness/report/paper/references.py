"""The works that a methods section can cite, each under the words that cite it."""

_JASA, _EMNLP = "Journal of the American Statistical Association", "Proceedings of EMNLP"
_REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). PPI++: "
    "Efficient prediction-powered inference. arXiv:2311.01453.",
    "Bennani-Smires et al., 2018": "Bennani-Smires, K., Musat, C., Hossmann, A., Baeriswyl, M. and "
    "Jaggi, M. (2018). Simple unsupervised keyphrase extraction using sentence embeddings. "
    "Proceedings of CoNLL, 221–229.",
    "Boudin, 2018": "Boudin, F. (2018). Unsupervised keyphrase extraction with multipartite "
    "graphs. arXiv:1803.08721.",
    "Boudin and Aizawa, 2024": "Boudin, F. and Aizawa, A. (2024). Unsupervised domain adaptation "
    "for keyphrase generation using citation contexts. arXiv:2409.13266.",
    "Bougouin et al., 2013": "Bougouin, A., Boudin, F. and Daille, B. (2013). TopicRank: "
    "Graph-based topic ranking for keyphrase extraction. Proceedings of IJCNLP, 543–551.",
    "Bouma, 2009": "Bouma, G. (2009). Normalized (pointwise) mutual information in collocation "
    "extraction. Proceedings of GSCL, 31–40.",
    "Campos et al., 2020": "Campos, R., Mangaravite, V., Pasquali, A., Jorge, A., Nunes, C. and "
    "Jatowt, A. (2020). YAKE! Keyword extraction from single documents using multiple local "
    "features. Information Sciences, 509, 257–289.",
    "Cressie and Read, 1984": "Cressie, N. and Read, T. R. C. (1984). Multinomial goodness-of-fit "
    "tests. Journal of the Royal Statistical Society, Series B, 46(3), 440–464.",
    "Ding and Luo, 2021": "Ding, H. and Luo, X. (2021). AttentionRank: Unsupervised keyphrase "
    f"extraction using self and cross attentions. {_EMNLP}, 1919–1928.",
    "Do et al., 2023": "Do, L. T., Akash, P. S. and Chang, K. C.-C. (2023). Unsupervised "
    "open-domain keyphrase generation. arXiv:2306.10755.",
    "Dunning, 1993": "Dunning, T. (1993). Accurate methods for the statistics of surprise and "
    "coincidence. Computational Linguistics, 19(1), 61–74.",
    "Efron and Tibshirani, 1993": "Efron, B. and Tibshirani, R. J. (1993). An Introduction to the "
    "Bootstrap. Chapman & Hall.",
    "Fleiss, 1971": "Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. "
    "Psychological Bulletin, 76(5), 378–382.",
    "Florescu and Caragea, 2017": "Florescu, C. and Caragea, C. (2017). PositionRank: An "
    "unsupervised approach to keyphrase extraction from scholarly documents. Proceedings of ACL, "
    "1105–1115.",
    "Gollapalli and Caragea, 2014": "Gollapalli, S. D. and Caragea, C. (2014). Extracting "
    "keyphrases from research papers using citation networks. Proceedings of AAAI, 28.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Joshi et al., 2023": "Joshi, R., Balachandran, V., Saldanha, E., Glenski, M., Volkova, S. and "
    "Tsvetkov, Y. (2023). Unsupervised keyphrase extraction via interpretable neural networks. "
    "arXiv:2203.07640.",
    "Kang and Shin, 2023": "Kang, B. and Shin, Y. (2023). SAMRank: Unsupervised keyphrase "
    f"extraction using self-attention map in BERT and GPT-2. {_EMNLP}.",
    "Kang and Shin, 2024": "Kang, B. and Shin, Y. (2024). Improving low-resource keyphrase "
    "generation through unsupervised title phrase generation. Proceedings of LREC-COLING, "
    "8853–8865.",
    "Kish, 1965": "Kish, L. (1965). Survey Sampling. Wiley.",
    "Kong et al., 2023": "Kong, A. et al. (2023). PromptRank: Unsupervised keyphrase extraction "
    "using prompt. arXiv:2305.04490.",
    "Krippendorff, 1995": "Krippendorff, K. (1995). On the reliability of unitizing continuous "
    "data. Sociological Methodology, 25, 47–76.",
    "Liang et al., 2021": "Liang, X., Wu, S., Li, M. and Li, Z. (2021). Unsupervised keyphrase "
    "extraction by jointly modeling local and global context. arXiv:2109.07293.",
    "Merrouni et al., 2022": "Merrouni, Z. A., Frikh, B. and Ouhbi, B. (2022). HAKE: An "
    "unsupervised approach to automatic keyphrase extraction for multiple domains. Cognitive "
    "Computation, 14(2), 852–874.",
    "Mihalcea and Tarau, 2004": "Mihalcea, R. and Tarau, P. (2004). TextRank: Bringing order into "
    f"text. {_EMNLP}, 404–411.",
    "Noreen, 1989": "Noreen, E. W. (1989). Computer-Intensive Methods for Testing Hypotheses: An "
    "Introduction. Wiley.",
    "Pocock, 1977": "Pocock, S. J. (1977). Group sequential methods in the design and analysis of "
    "clinical trials. Biometrika, 64(2), 191–199.",
    "Porter, 1980": "Porter, M. F. (1980). An algorithm for suffix stripping. Program, 14(3), "
    "130–137.",
    "Rose et al., 2010": "Rose, S., Engel, D., Cramer, N. and Cowley, W. (2010). Automatic keyword "
    "extraction from individual documents. Text Mining: Applications and Theory, 1–20.",
    "Shen et al., 2022": "Shen, X., Wang, Y., Meng, R. and Shang, J. (2022). Unsupervised deep "
    "keyphrase generation. Proceedings of AAAI, 36, 11303–11311.",
    "Song et al., 2023a": "Song, M., Liu, H., Feng, Y. and Jing, L. (2023a). Improving "
    "embedding-based unsupervised keyphrase extraction by incorporating structural information. "
    "Findings of ACL, 1041–1048.",
    "Song et al., 2023b": "Song, M., Liu, H. and Jing, L. (2023b). HyperRank: Hyperbolic ranking "
    f"model for unsupervised keyphrase extraction. {_EMNLP}, 16070–16080.",
    "Song et al., 2023c": "Song, M., Xu, P., Feng, Y., Liu, H. and Jing, L. (2023c). Mitigating "
    "over-generation for unsupervised keyphrase extraction with heterogeneous centrality "
    f"detection. {_EMNLP}, 16349–16359.",
    "Spärck Jones, 1972": "Spärck Jones, K. (1972). A statistical interpretation of term "
    "specificity and its application in retrieval. Journal of Documentation, 28(1), 11–21.",
    "Sun et al., 2020": "Sun, Y., Qiu, H., Zheng, Y., Wang, Z. and Zhang, C. (2020). SIFRank: A "
    "new baseline for unsupervised keyphrase extraction based on pre-trained language model. IEEE "
    "Access, 8, 10896–10906.",
    "Tsui and Weerahandi, 1989": "Tsui, K.-W. and Weerahandi, S. (1989). Generalized p-values in "
    f"significance testing of hypotheses in the presence of nuisance parameters. {_JASA}, 84, "
    "602–607.",
    "Wan and Xiao, 2008": "Wan, X. and Xiao, J. (2008). Single document keyphrase extraction using "
    "neighborhood knowledge. Proceedings of AAAI.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    f"statistical inference. {_JASA}, 22(158), 209–212.",
    "Wu et al., 2023": "Wu, D., Yin, D. and Chang, K.-W. (2023). KPEval: Towards fine-grained "
    "semantic-based keyphrase evaluation. arXiv:2303.15422.",
    "Zhang et al., 2022": "Zhang, L., Chen, Q., Wang, W., Deng, C., Zhang, S., Li, B., Wang, W. "
    "and Cao, X. (2022). MDERank: A masked document embedding rank approach for unsupervised "
    "keyphrase extraction. Findings of ACL, 396–409.",
    "Zhang et al., 2023": "Zhang, Z., Liang, X., Zuo, Y. and Lin, C. (2023). Improving "
    "unsupervised keyphrase extraction by modeling hierarchical multi-granularity features. "
    "Information Processing & Management, 60(4), 103356.",
}


def cited_in(text: str) -> list[str]:
    """List the works that a text cites, as in "(Holm, 1979)"."""
    return [_REFERENCES[key] for key in _REFERENCES if f"({key})" in text]
