subject: drugs, where the keyphrases are the names of drugs
