FROM python:3.13-slim-trixie
# For backup and restore. This Debian's client is 17, and must be no older than the server.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -rf /var/lib/apt/lists/*
COPY requirements/base.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/base.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src && useradd --create-home agencycore
USER agencycore
WORKDIR /home/agencycore
ENTRYPOINT ["agencycore"]
CMD ["web", "--host", "0.0.0.0"]
