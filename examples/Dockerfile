# From the root of a checkout:
#   docker build -f examples/Dockerfile -t kubectl-adopt:local .
#
# The image has no Helm: it adopts manifests, and checks them as Helm 4 would apply them. To render charts, to deploy,
# or to check as Helm 3, copy the helm binary that you deploy with into /usr/local/bin.
FROM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run build

FROM node:24-slim
COPY --from=build /src/dist /opt/kubectl-adopt/dist
COPY package.json LICENSE /opt/kubectl-adopt/
COPY bin /opt/kubectl-adopt/bin
ENV PATH=/opt/kubectl-adopt/bin:$PATH HOME=/tmp
USER 1000:1000
ENTRYPOINT ["kubectl-adopt"]
