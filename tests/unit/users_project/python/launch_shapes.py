def grid_for(count, threads):
    return min(-(-count // threads), 4)
