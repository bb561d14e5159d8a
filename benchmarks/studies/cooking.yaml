subject: cooking
