import numpy

joined = numpy.concat([[1], [2]])
