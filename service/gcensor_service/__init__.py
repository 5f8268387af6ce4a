"""The gcensor service. Its public Python interface is the client."""

from gcensor_service.client import Client, ServiceError

__all__ = ["Client", "ServiceError"]
