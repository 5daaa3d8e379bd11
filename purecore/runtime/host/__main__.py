import sys

from purecore.runtime.host.server import serve

serve(sys.argv.pop(1))
